package gpu

// OpenLibrary is Open with a driver other than the system's.
var OpenLibrary = open
