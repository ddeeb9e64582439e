select visitor, extract(minute from "at") m, phrase, count(*) from hits group by 1, 2, 3 order by 4 desc, 1, 2, 3 limit 10;
