select site, avg(length(url)) l, count(*) c from hits where url <> '' group by 1 having count(*) > 1000 order by l desc, 1 limit 25;
