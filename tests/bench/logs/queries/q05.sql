select min("at"), max("at") from hits;
