"""Gazebo as a simulator: SDF for a world and a car, and a private server run in lockstep."""
