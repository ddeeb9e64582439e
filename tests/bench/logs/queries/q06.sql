select region, count(distinct visitor) u from hits group by 1 order by u desc, 1 limit 10;
