"""Telling animals from the scene behind them, for fixed cameras."""
