"""What Python source means, for wheels and projects alike. It knows no feature and no library."""
