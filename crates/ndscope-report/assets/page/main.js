// The page is whole without scripts. They add tabs, sorting and filters.

import { showView } from "./tabs.js";

function follow() {
  const target = showView();
  if (target.matches(".view")) scrollTo(0, 0);
  else target.scrollIntoView();
}

addEventListener("hashchange", follow);
follow();
