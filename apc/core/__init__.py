"""The model, its solver and its noise, and what a fit holds.

To follow `apc.fit` on a table of rates from the call to its standard errors, read in this order:

1. `fit.fit` is the outline: make the terms, solve, add the errors.
2. `layout` names the coefficients, and `terms.plain_terms` gives the columns of the design X.
3. `regression.Regression.solve` forms the normal equations from `likelihood.derivatives`, and
   `solver.Equations` solves them. For rates that is least squares on their logs, and for counts it
   is repeated with new weights.
4. `noise.errors.Errors.covariance` is the covariance of the estimates. Classical errors end there,
   and the default ones go on to the mixed model that `noise` describes.
5. `estimate.Estimate` carries values and covariance to the tables of `identified.Identified`.

Throughout, a *predictor* is a fitted log rate, log odds or mean. A *score* is the first derivative
of a log likelihood, and *information* is minus the second. In least squares on rates, a cell's
score is its residual and its information is 1.
"""
