select * from hits order by ms desc, id limit 20;
