select count(*) from hits where status <> 200;
