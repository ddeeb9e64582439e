select phrase from hits where phrase <> '' order by "at", id limit 10;
