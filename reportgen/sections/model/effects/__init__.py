"""Each predictor's association with the risk, on the scale of risks."""
