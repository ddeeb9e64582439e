select trace, count(*) from hits group by 1 having count(*) > 3 order by 2 desc, 1 limit 10;
