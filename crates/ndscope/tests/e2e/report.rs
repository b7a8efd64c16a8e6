//! `report`, without a browser.
