select ip, count(*) c, count(distinct url) from hits where status >= 400 group by 1 order by c desc, 1 limit 10;
