select * from hits where url like '%travel%' order by "at", id limit 10;
