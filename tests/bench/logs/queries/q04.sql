select count(distinct phrase) from hits;
