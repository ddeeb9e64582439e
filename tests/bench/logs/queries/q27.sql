select date_trunc('hour', "at") as h, count(*), count(*) filter (where status >= 500) from hits group by 1 order by 1;
