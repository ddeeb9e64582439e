select sum(bytes), avg(ms), count(*) from hits;
