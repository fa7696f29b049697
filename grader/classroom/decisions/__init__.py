"""The staff's decisions, which are stored apart from the results and applied on every output."""
