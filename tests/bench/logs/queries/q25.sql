select url, count(*) c from hits group by 1 order by c desc, 1 limit 10;
