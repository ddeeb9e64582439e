select level, percentile_cont(0.95) within group (order by ms) from hits group by 1 order by 1;
