"""Rating grades: their calibration, order, concentration and migration."""
