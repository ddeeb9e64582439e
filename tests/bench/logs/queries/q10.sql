select phrase, count(distinct visitor) u from hits where phrase <> '' group by 1 order by u desc, 1 limit 10;
