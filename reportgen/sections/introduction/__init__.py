"""What the author says the model and its validation are for."""
