select * from hits order by "at" desc, id limit 20;
