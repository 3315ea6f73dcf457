/** The server says so in the page itself, so that no button comes and then goes. */
export const hasPublicRooms = document.documentElement.dataset.publicRooms !== "false";
export const { contactUrl } = document.documentElement.dataset;
