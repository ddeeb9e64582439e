select count(distinct visitor) from hits;
