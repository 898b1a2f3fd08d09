"""An event-camera simulator: moving textured layers, seen by a noisy log-intensity sensor."""
