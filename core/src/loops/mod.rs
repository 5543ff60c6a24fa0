//! Unattended work: an agent works, commands check, a judge grades and the person accepts.
