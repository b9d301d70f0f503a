"""How far the risk and each predictor have moved from a reference sample."""
