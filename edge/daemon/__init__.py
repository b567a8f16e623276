"""The rig at work: triggers, captures and retakes, the analysis behind them, and the watchdog."""
