"""Forecasts that count from now, learned from cases as they stood on past days."""
