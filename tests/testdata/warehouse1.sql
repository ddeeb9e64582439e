create table every_type (b boolean, s smallint, i int, l bigint, n numeric(10,2), x numeric, r real, d float8, t text, v varchar(3), c char(4),
  y bytea, dt date, tm time, ts timestamp, tz timestamptz, iv interval, u uuid, j json, jb jsonb, a int[], ta text[]);
insert into every_type values (true, 1, 2, 3, 4.5, 0.125, 1.5, 2.5, 'é', 'abc', 'ab', '\x00ff', '2024-02-29', '12:34:56.5', '2024-01-01 01:02:03',
  '2024-06-01 12:00+02', '1 mon 2 days 3 s', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b":1}', '{"a":[2]}', '{1,NULL}', '{"a b"}');
create schema shop;
create table shop.goods (id int not null, item text default 'none', shelf text) partition by list (shelf);
insert into shop.goods values (1, 'nut', 'a/b'), (2, 'washer', 'a/b'), (3, 'bolt', null);
delete from shop.goods where id = 2;
create view shop.numbers (number) as select id from shop.goods;
alter table shop.goods add column note text;
alter table shop.goods rename to stock;
comment on table shop.stock is 'What is on the shelves';
create table dropped (n int);
drop table dropped;
