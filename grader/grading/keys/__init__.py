"""Answer keys: test cases and expected values, generated once and replayed for every student."""
