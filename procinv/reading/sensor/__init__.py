"""Sensor data: ready-made windows, a long table of readings, or the UCI HAR folder."""
