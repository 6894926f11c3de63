-- How much each side could search, which the scale needs of every game. See `records::Thinking`.
-- The games that are already stored get these from their records.
ALTER TABLE games ADD COLUMN speed         INTEGER;
ALTER TABLE games ADD COLUMN white_time_us INTEGER;
ALTER TABLE games ADD COLUMN black_time_us INTEGER;
ALTER TABLE games ADD COLUMN white_nodes   INTEGER;
ALTER TABLE games ADD COLUMN black_nodes   INTEGER;

-- What tells a game from every other, so that merging homes doubles none.
ALTER TABLE games ADD COLUMN fingerprint INTEGER;
