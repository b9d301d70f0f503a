# Run for two periods by test_snapshots.py, which writes the simulated data.
title: Readmission within 30 days (simulated data)
profile: standard
history: history
period: ${PERIOD}
data:
  path: people.csv
  labels: {y: Readmission, age: Age (years), dose: Dose, smoker: Smoker, plan: Plan, area: Area, noise: Noise}
model:
  formula: y ~ age + dose + smoker + plan + area + noise
  select: backward
  links: [logit, cloglog]
challengers:
  lasso: {formula: y ~ age + dose + smoker + plan + area + noise, penalty: lasso}
samples:
  holdout: {fraction: 0.3}
diagnostics:
  cross_validation: {folds: 5, repeats: 1}
  hosmer_lemeshow: {g: [8, 10]}
acceptance:
  - {metric: auc, min: 0.7, sample: holdout}
  - {metric: calibration_slope, min: 0.7, max: 1.3, sample: holdout}
document:
  min_cell: 10
