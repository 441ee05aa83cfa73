"""Tools for applied work: files, trends, forecasts and reports. The helper never imports them."""
