select phrase, min(url), count(*) c from hits where url like '%travel%' and phrase <> '' group by 1 order by c desc, 1 limit 10;
