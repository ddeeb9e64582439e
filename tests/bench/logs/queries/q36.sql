select id, url from hits order by url, id limit 10 offset 2000000;
