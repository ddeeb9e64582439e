select visitor, phrase, count(*) from hits group by 1, 2 order by 3 desc, 1, 2 limit 10;
