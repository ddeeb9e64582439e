select id, ip, count(*) c, sum(bytes), avg(ms) from hits group by 1, 2 order by c desc, 1 limit 10;
