select phrase, count(*) c from hits where phrase <> '' group by 1 order by c desc, 1 limit 10;
