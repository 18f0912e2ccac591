"""The methods that give a text its headings, all behind `base.Classifier`."""
