select region, sum(bytes), count(*) c, avg(ms), count(distinct visitor) from hits group by 1 order by c desc, 1 limit 10;
