"""The Study panel, drawing regions on the video, the plots, and the queue of videos."""
