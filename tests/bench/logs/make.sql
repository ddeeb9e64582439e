-- Makes up four million lines of a web server's log, in DuckDB's dialect. In this folder: mkdir data && duckdb < make.sql

-- even is a fraction, and skewed a number up to n of which the small ones are common. salt tells one column's from another's.
create macro even(i, salt) as (hash(i * 31 + salt::bigint * 1000000007) % 1000003) / 1000003.0;
create macro skewed(i, salt, n) as floor(pow(n, even(i, salt)))::bigint;
create macro word(k) as ['search', 'news', 'admin', 'cart', 'item', 'video', 'google', 'maps', 'login', 'help', 'blog', 'shop', 'weather',
  'music', 'sport', 'travel', 'photo', 'auto', 'books', 'games', 'mail', 'forum', 'jobs'][1 + (hash(k) % 23)::int];
create macro page(p) as 'https://' || case when p % 3 = 0 then 'www.' else '' end || word(p % 997 + 5) || p % 997 || '.example/' || word(p)
  || '/' || hash(p) % 100000 || case when p % 11 = 0 then '.php' else '?ref=' || substr(md5(p::text), 1, (p % 24)::int) end;

copy (
  select i as id,
    timestamp '2026-01-01' + to_microseconds(i * 150000 + (even(i, 1) * 5e6)::bigint) as "at",
    (hash(person) >> 1)::bigint as visitor,
    skewed(i, 3, 5000)::int as site,
    skewed(i // 4, 4, 3000)::int as region,
    (hash(person) % 223 + 1) || '.' || hash(person + 1) % 256 || '.' || hash(person + 2) % 256 || '.7' as ip,
    page(skewed(i, 5, 100000000)) as url,
    case when even(i, 6) < 0.2 then '' else page(skewed(i, 7, 10000000)) end as referer,
    case when even(i, 8) < 0.8 then '' else word(topic) || ' ' || word(topic + 1) || ' ' || topic end as phrase,
    case when even(i, 10) < 0.1 then '' else 'Mozilla/5.0 (X11; Linux) Browser/' || skewed(i, 11, 300) end as agent,
    [200, 200, 200, 200, 200, 200, 200, 304, 404, 500][1 + (even(i, 12) * 9.99)::int % 10] as status,
    skewed(i, 13, 1000000) as bytes,
    round(even(i, 14) * even(i, 15) * 9000, 3)::double as ms,
    ['INFO', 'INFO', 'INFO', 'DEBUG', 'WARN', 'ERROR'][1 + (hash(i) % 6)::int] as "level",
    ['Request served for ', 'Timeout while reading ', 'error ' || i % 977 || ' in db for ', 'Cache miss on ', 'User signed in to '][1 + (hash(i + 7) % 5)::int]
      || word(i) || ' after ' || hash(i) % 5000 || ' ms' as message,
    md5((i // 3 + hash(i) % 2)::text) as trace
  from (select i, skewed(i // 4, 2, 40000000) as person, skewed(i, 9, 9000000) as topic from range(4000000) t(i))
) to 'data/hits.parquet';
