select visitor, count(*) from hits group by 1 order by 2 desc, 1 limit 10;
