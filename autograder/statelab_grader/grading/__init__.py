"""Files in, results out: match, repair, execute and score. It knows no course or gradebook."""
