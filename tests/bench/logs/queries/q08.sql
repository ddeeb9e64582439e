select agent, count(distinct visitor) u from hits where agent <> '' group by 1 order by u desc, 1 limit 10;
