select phrase from hits where phrase <> '' order by phrase limit 10;
